// JSON values on standard output.

#pragma once

// Bytes that are not UTF-8 become U+FFFD.
void print_json_string(const char *text);

// JSON has no infinity, so a number that is not finite becomes null.
void print_json_number(double value);
