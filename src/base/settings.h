/* The user's settings, such as KILN_DEVICE. */
#ifndef KILN_BASE_SETTINGS_H
#define KILN_BASE_SETTINGS_H

/* NULL if it is unset or empty. */
const char *setting(const char *name);

#endif
