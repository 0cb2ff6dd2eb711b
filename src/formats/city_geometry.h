// One CityJSON geometry, as faces of a builder: the scene's, or one that holds the templates.

#pragma once

#include "formats/json.h"
#include "formats/names.h"

// A face's material until its city object, or its line of the file, has ended: 0 for its object's colour, the
// builder's own id for a semantic surface, or this for one of the file's materials, which may come later.
#define PV_CITY_FILE_MATERIAL(index) (-1 - (int32_t)(index))

// A material for each type of surface or object that was met.
typedef struct {
    const pv_reader *reader;
    pv_names types;
    PV_ARRAY(int32_t) materials;
    PV_ARRAY(char *) spellings; // what `types` points to
} pv_city_palette;

// The material of a type such as "RoofSurface" or "Road". False without memory.
bool pv_city_material(pv_city_palette *palette, pv_word type, int32_t *material);
void pv_city_palette_free(pv_city_palette *palette);

typedef struct {
    pv_reader *reader;
    pv_city_palette *palette;
    size_t first_vertex;          // what the file's vertex 0 will be
    const char *place_of_highest; // vertices may come later, so only the highest index is noted. NULL for none
    size_t highest;
    PV_ARRAY(int32_t) surfaces; // the materials of the geometry in hand
} pv_city_faces;

// A number such as 2.2; 0 if it has none.
double pv_city_level(const pv_json *geometry);
// Whether it is only points or lines.
bool pv_city_has_no_surface(const pv_json *geometry);

bool pv_city_add_geometry(pv_city_faces *faces, const pv_json *geometry);
bool pv_city_note_index(pv_city_faces *faces, const pv_json *value, size_t *vertex);
bool pv_city_add_vertex(pv_reader *reader, const pv_json *vertex);

// Fails if a face used a vertex beyond those that came since `first_vertex`.
bool pv_city_check_indices(const pv_city_faces *faces);
