"""Renders what a calibrated camera sees of a box, and writes depth.npy and view.png."""

import numpy as np
import polyvis as pv

corners = [[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)]
box = pv.Scene(corners, [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])

# K comes from cv2.calibrateCamera, and R and t from cv2.solvePnP and cv2.Rodrigues.
K = [[525, 0, 320], [0, 525, 240], [0, 0, 1]]
R = [[0.8, 0, 0.6], [0, -1, 0], [0.6, 0, -0.8]]
t = [0, 0, 3.125]
camera = pv.Camera.from_opencv(K, np.column_stack([R, t]), size=(640, 480))

image = box.render(camera, outputs=("color", "depth"))
np.save("depth.npy", image.depth)
image.save("view.png")
print(f"The nearest point is {image.depth.min():.3f} away; wrote depth.npy and view.png")
