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
   data: !!binary |
      MmYgICAgICAgICAgICAgICAgICAgICAgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
descriptors: !!opencv-matrix
   rows: 3
   cols: 5
   dt: f
   data: !!binary |
      MWYgICAgICAgICAgICAgICAgICAgICAgAAAAwAAAAL8AAIA/AAAgQAAAgEAAALBA
      AADgQAAACEEAACBBAAA4QQAAUEEAAGhBAACAQQAAjEEAAJhB
