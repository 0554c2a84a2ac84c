// A state machine: a switch, and a loop that can be entered in two places.
kernel void tokens(global const char *text, global uint *counts, uint stride) {
  global const char *at = text + get_global_id(0) * stride;
  uint words = 0;
  if (*at == '"') goto quoted;
plain:
  switch (*at++) {
    case 0: counts[get_global_id(0)] = words; return;
    case ' ': case '\t': case '\n': words++; goto plain;
    case '"': break;
    default: goto plain;
  }
quoted:
  while (*++at != '"') {}
  at++;
  goto plain;
}
