// ---- Building a scene

typedef struct pv_builder pv_builder;
typedef struct pv_scene pv_scene;

// What a self-crossing ring covers.
typedef enum { PV_FILL_EVENODD, PV_FILL_NONZERO } pv_fill_rule;

// Whitted's model. All colours are linear weights, normally from 0 to 1.
typedef struct {
    float diffuse[3];
    float specular[3]; // of the Phong highlight
    float shininess;   // the Phong exponent
    float reflect[3];  // of the mirror ray
    float transmit[3]; // of the refracted ray, and of light on its way to a shadow
    float ior;         // index of refraction behind the face; 0 means 1
    float emission[3];
    int32_t texture; // multiplies the diffuse colour; 0 for none
} pv_material;

// What a texture shows beyond its edges.
typedef enum { PV_WRAP_REPEAT, PV_WRAP_CLAMP, PV_WRAP_MIRROR } pv_wrap;

// Texture coordinates run from (0, 0) at the picture's bottom left corner to (1, 1) at its top right.
typedef struct {
    const uint8_t *pixels; // sRGB, in packed rows from the top
    int32_t width, height;
    int32_t channels; // grey, grey and alpha, RGB or RGBA; 0 means 3. Alpha is not used
    pv_wrap wrap[2];  // along u and v
    bool nearest;     // magnified texels stay square
} pv_texture;

// Each face has one id of each kind. Id 0 is for faces that were given none, and its name is empty.
typedef enum { PV_LABEL_OBJECT, PV_LABEL_GROUP, PV_LABEL_MATERIAL } pv_label;

typedef enum { PV_LIGHT_POINT, PV_LIGHT_DIRECTIONAL } pv_light_kind;

typedef struct {
    pv_light_kind kind;
    double position[3]; // for a directional light, the direction towards it
    float color[3];     // linear; light does not fade with distance
} pv_light;

// A face is one outer ring of vertex indices, then any number of holes.
typedef struct {
    pv_reals vertices; // x, y, z
    size_t vertex_count;
    const int32_t *indices; // the corners of every ring, in order, counting from 0
    size_t index_count;
    size_t face_count;
    int32_t corners_per_ring;   // used when `ring_sizes` is NULL; 0 means 3
    const int32_t *ring_sizes;  // corners in each ring
    const int32_t *ring_counts; // rings in each face; NULL means one
    pv_reals vertex_normals;    // optional, for smooth shading
    pv_reals vertex_colors;     // optional: sRGB from 0 to 1, in place of the material's diffuse colour
    pv_reals face_colors;       // optional, likewise; they outrank vertex colours
    int32_t material;           // of every face, when `face_materials` is NULL; 0 is the default material
    const int32_t *face_materials;
    pv_reals vertex_uvs;   // optional: u, v. A face without them takes its texture's mean colour
    pv_reals corner_uvs;   // optional, in their place: u, v for each of `indices`
    int32_t object, group; // of every face, from pv_builder_add_label
} pv_mesh;

// A negative radius turns the surface inside out. Cones have no caps; equal radii make a cylinder.
typedef struct {
    double center[3];
    double radius;
    int32_t material;
} pv_sphere;

typedef struct {
    double base[3];
    double base_radius;
    double apex[3];
    double apex_radius;
    int32_t material;
} pv_cone;

typedef struct {
    pv_fill_rule fill_rule;
    int threads;      // 0 means all cores
    const char *lod;  // CityJSON's level of detail, such as "1.2", or "2" for the highest 2.x; NULL for the highest
    bool no_textures; // a file's pictures are not read
} pv_scene_options;

PV_API pv_builder *pv_builder_create(pv_error *error);
PV_API void pv_builder_destroy(pv_builder *builder);

// Faces, spheres and cones take ids in the order they are added. The builder copies what it is given,
// and a call that fails leaves it as it was.
PV_API pv_status pv_builder_add_mesh(pv_builder *builder, const pv_mesh *mesh, pv_error *error);
PV_API pv_status pv_builder_add_sphere(pv_builder *builder, const pv_sphere *sphere, pv_error *error);
PV_API pv_status pv_builder_add_cone(pv_builder *builder, const pv_cone *cone, pv_error *error);
PV_API pv_status pv_builder_add_light(pv_builder *builder, const pv_light *light, pv_error *error);
PV_API pv_status pv_builder_add_material(pv_builder *builder, const pv_material *material, int32_t *id,
                                         pv_error *error);
PV_API pv_status pv_builder_add_texture(pv_builder *builder, const pv_texture *texture, int32_t *id, pv_error *error);

// Makes a new object or group. Names need not differ.
PV_API pv_status pv_builder_add_label(pv_builder *builder, pv_label kind, const char *name, int32_t *id,
                                      pv_error *error);
PV_API pv_status pv_builder_name_material(pv_builder *builder, int32_t material, const char *name, pv_error *error);

// Makes the scene and destroys the builder, whether or not it succeeds.
PV_API pv_scene *pv_builder_commit(pv_builder *builder, const pv_scene_options *options, pv_error *error);

// Reads OBJ (with MTL), STL, PLY, OFF, NFF, glTF, GLB, CityJSON or CityJSONSeq; and, where assimp is installed, 3MF,
// FBX, DAE, IFC or 3DS, for which it forks. The path "-" is standard input.
PV_API pv_scene *pv_scene_load(const char *path, const pv_scene_options *options, pv_error *error);
PV_API void pv_scene_destroy(pv_scene *scene);

// ---- Facts about a scene

typedef struct {
    int64_t faces; // spheres and cones included
    int64_t vertices;
    int64_t triangles;     // the faces again, by kind: each counts once
    int64_t convex;        // planar, of four or more corners
    int64_t concave;       // planar; faces with holes too
    int64_t self_crossing; // planar
    int64_t not_planar;
    int64_t degenerate;
    int64_t spheres;
    int64_t cones;
    int64_t materials;
    int64_t lights;
    double area;         // under the fill rule, holes taken out
    double bounds[2][3]; // least and greatest corner, over the faces
    bool closed;         // there are faces, and every stretch of an edge borders an even number of them
    bool has_camera;
} pv_info;

PV_API pv_status pv_scene_info(const pv_scene *scene, pv_info *info, pv_error *error);
PV_API size_t pv_scene_face_count(const pv_scene *scene); // without the pass over the scene that pv_scene_info takes
PV_API size_t pv_scene_warning_count(const pv_scene *scene);
PV_API const char *pv_scene_warning(const pv_scene *scene, size_t index);

// Ids run from 0 to below the count. A name is the file's own bytes, and lasts as long as the scene; NULL for a bad id.
PV_API int32_t pv_scene_label_count(const pv_scene *scene, pv_label kind);
PV_API const char *pv_scene_label_name(const pv_scene *scene, pv_label kind, int32_t id);

// The ids of `count` faces, or of the first `count` if `faces` is NULL. Face -1 gives -1, so a face map becomes an
// object map. `ids` may be `faces` itself.
PV_API pv_status pv_scene_labels(const pv_scene *scene, pv_label kind, const int32_t *faces, size_t count, int32_t *ids,
                                 pv_error *error);
