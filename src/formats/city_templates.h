// CityJSON's geometry templates, and the instances that use them.

#pragma once

#include "formats/affine.h"
#include "formats/city_geometry.h"

// A range of the templates' own builder.
typedef struct {
    double level;
    size_t first_face, end_face, first_corner, end_corner, first_hole, end_hole;
} pv_city_template;

// Its faces are in the scene's builder, but its corners still count among the templates' vertices.
typedef struct {
    const pv_city_template *shape;
    size_t first_face, first_corner, anchor;
    pv_affine map;
} pv_city_instance;

// Starts zeroed.
typedef struct {
    pv_builder *builder; // NULL until the first instance is met
    PV_ARRAY(pv_city_template) shapes;
    PV_ARRAY(pv_city_instance) pending;
    PV_ARRAY(uint32_t) vertex_of; // by a template's vertex: 1 + the scene's, if made for the instance in hand
} pv_city_templates;

// The template of a GeometryInstance, or NULL after an error.
const pv_city_template *pv_city_find_template(pv_city_templates *templates, const pv_city_faces *faces,
                                              const pv_json *instance);

bool pv_city_add_instance(pv_city_templates *templates, pv_city_faces *faces, const pv_json *instance,
                          const pv_city_template *shape);

// Makes the vertices of the pending instances, once their anchors are in place.
bool pv_city_place_instances(pv_city_templates *templates, pv_reader *reader);

void pv_city_templates_free(pv_city_templates *templates);
