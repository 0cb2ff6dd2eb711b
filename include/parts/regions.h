// ---- Points in polygons
