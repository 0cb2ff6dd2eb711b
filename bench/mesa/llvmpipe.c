// Lit colour and depth from llvmpipe.

#include "mesa.h"

enum { RESOLVED = 1 };

static void attach(GLenum attachment, GLenum format, int width, int height, int samples)
{
    GLuint buffer = 0;
    glBindFramebufferEXT(GL_FRAMEBUFFER, samples); // this form takes any name
    glGenRenderbuffers(1, &buffer);
    glBindRenderbuffer(GL_RENDERBUFFER, buffer);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples > 1 ? samples : 0, format, width, height);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, buffer);
}

bool llvmpipe_start(int width, int height, int samples)
{
    if (samples != RESOLVED) {
        attach(GL_COLOR_ATTACHMENT0, GL_RGBA8, width, height, RESOLVED);
    }
    attach(GL_COLOR_ATTACHMENT0, GL_RGBA8, width, height, samples);
    attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT32F, width, height, samples);
    glEnable(GL_DEPTH_TEST);
    return glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
}

void llvmpipe_texture(const uint8_t *pixels, int side)
{
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, side, side, 0, GL_RGB, GL_UNSIGNED_BYTE, pixels);
    glGenerateMipmap(GL_TEXTURE_2D);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    glTexGeni(GL_S, GL_TEXTURE_GEN_MODE, GL_OBJECT_LINEAR);
    glTexGeni(GL_T, GL_TEXTURE_GEN_MODE, GL_OBJECT_LINEAR);
    glEnable(GL_TEXTURE_GEN_S);
    glEnable(GL_TEXTURE_GEN_T);
    glEnable(GL_TEXTURE_2D);
}

void llvmpipe_draw(int triangles, int width, int height, int samples)
{
    glBindFramebufferEXT(GL_FRAMEBUFFER, samples);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    mesa_draw_triangles(triangles);
    if (samples != RESOLVED) {
        glBindFramebufferEXT(GL_DRAW_FRAMEBUFFER, RESOLVED);
        glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    }
    glFinish();
}

void llvmpipe_read(int width, int height, uint8_t *color)
{
    glBindFramebufferEXT(GL_FRAMEBUFFER, RESOLVED);
    glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, color);
}
