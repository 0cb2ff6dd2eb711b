// The options that place the camera and size the picture. They fill in a pv_view.

#pragma once

#include "command.h"

extern const cli_group CAMERA_OPTIONS;
