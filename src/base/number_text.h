// Doubles as text, the same in every locale.

#pragma once

enum { PV_NUMBER_TEXT = 32 };

// Writes the fewest digits, from 15 to 17, that read back as `value`. Trailing zeros are left out.
void pv_format_number(char text[PV_NUMBER_TEXT], double value);
