/* Weft: one-sided communication with derived datatypes, over libfabric. See weft(7). */
#ifndef WEFT_H
#define WEFT_H

#include <weft/error.h>
#include <weft/notify.h>
#include <weft/observe.h>
#include <weft/rma.h>
#include <weft/team.h>
#include <weft/type.h>
#include <weft/window.h>

#endif
