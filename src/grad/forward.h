/* Forward mode. Each tagged value carries its tangent, and nothing else is kept. */
#ifndef KILN_GRAD_FORWARD_H
#define KILN_GRAD_FORWARD_H

#include "graph/recording.h"

extern const recorder_kind forward_mode;

/* `tangent` broadcasts to the value, and is converted to its type. */
kiln_status give_tangent(recorder *by, node *value, node *tangent);
/* Zeros if it has none. */
node *tangent_of(const recorder *by, const node *value);

#endif
