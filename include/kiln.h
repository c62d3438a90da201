/* Kiln: GPU computing for C. This is the one header to include; its parts are in kiln/. */
#ifndef KILN_H
#define KILN_H

#include "kiln/types.h"

#include "kiln/arrays.h"
#include "kiln/closeness.h"
#include "kiln/creation.h"
#include "kiln/devices.h"
#include "kiln/dtypes.h"
#include "kiln/elementwise.h"
#include "kiln/errors.h"
#include "kiln/existing.h"
#include "kiln/fft.h"
#include "kiln/files.h"
#include "kiln/grad.h"
#include "kiln/indexing.h"
#include "kiln/info.h"
#include "kiln/interop.h"
#include "kiln/kernels.h"
#include "kiln/manipulation.h"
#include "kiln/nan.h"
#include "kiln/nn.h"
#include "kiln/products.h"
#include "kiln/quantiles.h"
#include "kiln/random.h"
#include "kiln/reductions.h"
#include "kiln/reflection.h"
#include "kiln/samples.h"
#include "kiln/scans.h"
#include "kiln/sets.h"
#include "kiln/sorting.h"
#include "kiln/sparse.h"
#include "kiln/statistics.h"
#include "kiln/text.h"
#include "kiln/views.h"

#endif
