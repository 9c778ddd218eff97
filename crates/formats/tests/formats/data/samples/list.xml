<?xml version="1.0"?>
<opencv_storage>
<descriptors>
  <_ type_id="opencv-matrix">
    <rows>2</rows>
    <cols>5</cols>
    <dt>f</dt>
    <data>
      -2. -0.5 1. 2.5 4. 5.5 7. 8.5 10. 11.5</data></_>
  <_ type_id="opencv-matrix">
    <rows>0</rows>
    <cols>5</cols>
    <dt>f</dt>
    <data></data></_>
  <_ type_id="opencv-matrix">
    <rows>1</rows>
    <cols>5</cols>
    <dt>f</dt>
    <data>
      13. 14.5 16. 17.5 19.</data></_></descriptors>
</opencv_storage>
