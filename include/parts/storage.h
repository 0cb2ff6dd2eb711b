// ---- Storing a scene
