// Exporters often build one flat wall from several blocks, or from faces that meet in T-junctions. By topology those
// joints are creases and boundaries, but nothing marks them on the wall itself. A stretch of a line is such a seam when
// the nearest sheets on its two sides lie in one plane and belong to the same object, group and material.

#include "drawing/hide.h"

static const double FLAT = 1 - 0x1p-16; // the cosine of a third of a degree

// Where thousands of slivers graze a line, a verdict stands for a stop for every so many of them.
enum { CONTACTS_A_STOP = 32 };

static bool are_flat(const pv_facets *facets, const pv_contact *a, const pv_contact *b)
{
    return fabs(pv_dot(pv_facet_plane(facets, a->sheet->layout.facet).normal,
                       pv_facet_plane(facets, b->sheet->layout.facet).normal)) > FLAT;
}

bool pv_faces_look_alike(const pv_scene *scene, int32_t a, int32_t b)
{
    const int32_t faces[2] = {a, b};
    bool alike = true;
    for (int i = 0; scene->face_colors && i < 4; i++) {
        alike &= scene->face_colors[faces[0]].at[i] == scene->face_colors[faces[1]].at[i];
    }
    for (pv_label kind = PV_LABEL_OBJECT; alike && kind <= PV_LABEL_MATERIAL; kind++) {
        int32_t ids[2];
        alike = pv_scene_labels(scene, kind, faces, 2, ids, NULL) == PV_OK && ids[0] == ids[1];
    }
    return alike;
}

// `aside` points to the front of the line.
static bool is_seam(const pv_pencil *pencil, pv_vec3 aside)
{
    const pv_facets *facets = &pencil->stage->facets;
    const pv_contact *nearest[2] = {NULL, NULL};
    double steepest[2] = {-INFINITY, -INFINITY};
    for (size_t i = 0; i < pencil->active.count; i++) {
        const pv_contact *contact = &pencil->contacts.items[pencil->active.items[i]];
        const pv_slope *slope = &contact->sheet->layout.slope;
        for (int side = 0; side < 2; side++) {
            double rise = (slope->dx * aside.x + slope->dy * aside.y) * (side ? -1 : 1);
            if (contact->sides & (side ? PV_SIDE_BACK : PV_SIDE_FRONT) && rise > steepest[side]) {
                steepest[side] = rise;
                nearest[side] = contact;
            }
        }
    }
    if (!nearest[0] || !nearest[1] || !are_flat(facets, nearest[0], nearest[1])) {
        return false;
    }
    // A face that ends here while another goes on beneath it, such as a sign on a wall, keeps its outline.
    bool ends_here = false;
    bool goes_on = false;
    for (size_t i = 0; i < pencil->active.count; i++) {
        const pv_contact *contact = &pencil->contacts.items[pencil->active.items[i]];
        if (contact->sides != PV_SIDE_ON && are_flat(facets, nearest[0], contact)) {
            if (!pv_faces_look_alike(facets->scene, pv_facet_face(facets, nearest[0]->sheet->layout.facet),
                                     pv_facet_face(facets, contact->sheet->layout.facet))) {
                return false;
            }
            goes_on |= contact->sides == PV_SIDE_BOTH;
            ends_here |= contact->sides != PV_SIDE_BOTH;
        }
    }
    return !(ends_here && goes_on);
}

// Sweeps along the line. A stop's value is twice its contact's place, plus 1 where the contact ends.
bool pv_cover_seams(pv_pencil *pencil, const pv_vec3 ends[2])
{
    size_t count = pencil->contacts.count;
    pv_keyed_list *stops = &pencil->stops;
    stops->count = pencil->active.count = 0;
    if (!PV_RESERVE(*stops, 2 * count) || !PV_RESERVE(pencil->active, count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        stops->items[stops->count++] = (pv_keyed){pv_key_of(pencil->contacts.items[i].from), 2 * i};
        stops->items[stops->count++] = (pv_keyed){pv_key_of(pencil->contacts.items[i].to), 2 * i + 1};
    }
    pv_vec3 aside = pv_stage_cut(pencil->stage, pv_drop_axis(&ends[0], 2), pv_drop_axis(&ends[1], 2)).plane.normal;
    double least = pv_least_stretch(pencil->stage, ends);
    // Sheets that only come to a point on the line seem to share a short stretch with it, which joins the seam beside
    // it.
    double open_until = 0;
    bool done = pv_sort_keyed(stops);
    bool in_seam = false;
    size_t judged = 0; // the last stop that was
    for (size_t i = 0; done && i + 1 < stops->count; i++) {
        pv_contact *contacts = pencil->contacts.items;
        size_t contact = stops->items[i].value / 2;
        size_t *active = pencil->active.items;
        if (stops->items[i].value % 2 == 0) {
            contacts[contact].place = pencil->active.count;
            active[pencil->active.count++] = contact;
        } else {
            size_t last = active[--pencil->active.count];
            contacts[last].place = contacts[contact].place;
            active[contacts[last].place] = last;
        }
        double from = pv_along_of(stops->items[i].key);
        double to = pv_along_of(stops->items[i + 1].key);
        if (to - from > (least < 0.25 ? least : 0.25)) {
            if (i >= judged + pencil->active.count / CONTACTS_A_STOP) {
                in_seam = is_seam(pencil, aside);
                judged = i;
            }
            open_until = in_seam ? open_until : to;
        }
        done = !in_seam || pv_cover_stretch(&pencil->cover, from - open_until < 8 * least ? open_until : from, to);
    }
    return done;
}
