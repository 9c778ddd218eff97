%YAML 1.2
---
image: "Ann\'s \"best\": [1], #2 \\ a/b.jpg"
# data: [ 7, "
points:
   - { x:1, tag:"it\'s, {a}" }
keypoints: !!opencv-matrix
   rows: 3
   cols: 1
   dt: "2f"
   data: [ 0., 0., 0., 0., 0., 0. ]
descriptors: !!opencv-matrix
   rows: 3
   cols: 5
   dt: f
   data: [ -2., -0.5, 1., 2.5, 4., 5.5, 7., 8.5, 10., 11.5, 13., 14.5,
       16., 17.5, 19. ]
