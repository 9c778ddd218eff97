%YAML 1.2
---
descriptors:
   - !!opencv-matrix
      rows: 2
      cols: 5
      dt: f
      data: [ -2., -0.5, 1., 2.5, 4., 5.5, 7., 8.5, 10., 11.5 ]
   - !!opencv-matrix
      rows: 0
      cols: 5
      dt: f
      data: []
   - !!opencv-matrix
      rows: 1
      cols: 5
      dt: f
      data: [ 13., 14.5, 16., 17.5, 19. ]
