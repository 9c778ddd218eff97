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
  <data>
    0. 0. 0. 0. 0. 0.</data></keypoints>
<descriptors type_id="opencv-matrix">
  <rows>3</rows>
  <cols>5</cols>
  <dt>f</dt>
  <data>
    -2. -0.5 1. 2.5 4. 5.5 7. 8.5 10. 11.5 13. 14.5 16. 17.5 19.</data></descriptors>
</opencv_storage>
