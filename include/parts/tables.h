// ---- Tables of rays and points
