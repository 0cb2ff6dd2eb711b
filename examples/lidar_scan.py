"""Scans a street with a spinning 64-beam LiDAR, and writes the points to scan.xyz."""

import numpy as np
import polyvis as pv

builder = pv.Builder()
builder.add_mesh([[-80, -80, 0], [80, -80, 0], [80, 80, 0], [-80, 80, 0]], [[0, 1, 2, 3]])
wall = [[-20, 9, 0], [20, 9, 0], [20, 9, 8], [-20, 9, 8]]
window = [[-2, 9, 1], [2, 9, 1], [2, 9, 3], [-2, 9, 3]]
builder.add_mesh(wall + window, [[[0, 1, 2, 3], [4, 5, 6, 7]]])
for x in range(-15, 16, 10):
    builder.add_cone((x, -5, 0), 0.2, (x, -5, 3), 0.15)
    builder.add_sphere((x, -5, 4), 1.5)
street = builder.commit()

elevation, azimuth = np.meshgrid(
    np.radians(np.linspace(15, -25, 64)), np.radians(np.arange(0, 360, 0.5)), indexing="ij"
)
beams = np.stack([np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)], axis=-1)
hits = street.intersect((0, 0, 1.8), beams, tmin=0.5, tmax=70)

returned = hits.face >= 0
intensity = np.abs(np.sum(hits.normal * beams, axis=-1))
np.savetxt("scan.xyz", np.column_stack([hits.point[returned], intensity[returned]]), fmt="%.3f")
print(f"{returned.sum()} of {returned.size} beams returned; wrote scan.xyz")
