/*
 * The wire form: a format byte, the element, and then records, each of which may name earlier ones
 * by number. The last is the type itself. Numbers are zigzag varints.
 *
 *   TYPE   extent offset leaf depth {count stride}...   leaf: a block's length, or -1 - list
 *   BLOCKS count length {gap [length]}...               lengths follow only if the first is 0
 *   PARTS  count {gap items type}...                    gap: the offset less the one before
 */
#ifndef WF_DTYPE_WIRE_H
#define WF_DTYPE_WIRE_H

#include "dtype/layout.h"

enum { WF_WIRE_FORMAT = 1 };
enum wf_form { WF_FORM_TYPE, WF_FORM_BLOCKS, WF_FORM_PARTS };

#endif
