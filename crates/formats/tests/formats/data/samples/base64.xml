<?xml version="1.0"?>
<opencv_storage>
<image>"Ann&apos;s &quot;best&quot;: [1], #2 \ a/b.jpg"</image>
<!-- data: [ 7, " -->
<points>
  <_><x>1</x>
    <tag>"it&apos;s, {a}"</tag></_></points>
<keypoints type_id="opencv-matrix">
  <rows>3</rows>
  <cols>1</cols>
  <dt>"2f"</dt>
  <data type_id="binary">
    MmYgICAgICAgICAgICAgICAgICAgICAgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
    </data></keypoints>
<descriptors type_id="opencv-matrix">
  <rows>3</rows>
  <cols>5</cols>
  <dt>f</dt>
  <data type_id="binary">
    MWYgICAgICAgICAgICAgICAgICAgICAgAAAAwAAAAL8AAIA/AAAgQAAAgEAAALBA
    AADgQAAACEEAACBBAAA4QQAAUEEAAGhBAACAQQAAjEEAAJhB
    </data></descriptors>
</opencv_storage>
