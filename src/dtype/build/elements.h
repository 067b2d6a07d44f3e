/* The table of predefined types, as the macro BASICS. */
#ifndef WF_DTYPE_ELEMENTS_H
#define WF_DTYPE_ELEMENTS_H

#include <stdalign.h>

#include "dtype/dtype.h"

#define PAIR_STRUCT(name, Value, Index)                                                            \
    struct name {                                                                                  \
        Value value;                                                                               \
        Index index;                                                                               \
    }

PAIR_STRUCT(float_int, float, int);
PAIR_STRUCT(double_int, double, int);
PAIR_STRUCT(long_int, long, int);
PAIR_STRUCT(two_int, int, int);
PAIR_STRUCT(short_int, short, int);
PAIR_STRUCT(long_double_int, long double, int);
PAIR_STRUCT(two_float, float, float);
PAIR_STRUCT(two_double, double, double);

#define PAIR_END(name) (offsetof(struct name, index) + sizeof((struct name){0}.index))

/* X(name, text, packed size, end of the data, extent, alignment) */
#define SIZED(X, name, text, size, alignment) X(name, text, size, size, size, alignment)
#define PLAIN(X, name, text, Type) SIZED(X, name, text, sizeof(Type), alignof(Type))
#define PAIR(X, name, text, pair)                                                                  \
    X(name, text, sizeof((struct pair){0}.value) + sizeof((struct pair){0}.index), PAIR_END(pair), \
      sizeof(struct pair), alignof(struct pair))

#define BASICS(X)                                                                                  \
    PLAIN(X, BYTE, "byte", char)                                                                   \
    PLAIN(X, CHAR, "char", char)                                                                   \
    PLAIN(X, WCHAR, "wchar", wchar_t)                                                              \
    PLAIN(X, BOOL, "bool", bool)                                                                   \
    PLAIN(X, INT8, "int8", int8_t)                                                                 \
    PLAIN(X, INT16, "int16", int16_t)                                                              \
    PLAIN(X, INT32, "int32", int32_t)                                                              \
    PLAIN(X, INT64, "int64", int64_t)                                                              \
    SIZED(X, INT128, "int128", 16, 16)                                                             \
    PLAIN(X, UINT8, "uint8", uint8_t)                                                              \
    PLAIN(X, UINT16, "uint16", uint16_t)                                                           \
    PLAIN(X, UINT32, "uint32", uint32_t)                                                           \
    PLAIN(X, UINT64, "uint64", uint64_t)                                                           \
    SIZED(X, FLOAT16, "float16", 2, 2)                                                             \
    PLAIN(X, FLOAT, "float", float)                                                                \
    PLAIN(X, DOUBLE, "double", double)                                                             \
    PLAIN(X, LONG_DOUBLE, "long_double", long double)                                              \
    SIZED(X, FLOAT128, "float128", 16, 16)                                                         \
    PLAIN(X, FLOAT_COMPLEX, "float_complex", float _Complex)                                       \
    PLAIN(X, DOUBLE_COMPLEX, "double_complex", double _Complex)                                    \
    PLAIN(X, LONG_DOUBLE_COMPLEX, "long_double_complex", long double _Complex)                     \
    SIZED(X, FLOAT128_COMPLEX, "float128_complex", 32, 16)                                         \
    PLAIN(X, LOGICAL1, "logical1", int8_t)                                                         \
    PLAIN(X, LOGICAL2, "logical2", int16_t)                                                        \
    PLAIN(X, LOGICAL4, "logical4", int32_t)                                                        \
    PLAIN(X, LOGICAL8, "logical8", int64_t)                                                        \
    PAIR(X, FLOAT_INT, "float_int", float_int)                                                     \
    PAIR(X, DOUBLE_INT, "double_int", double_int)                                                  \
    PAIR(X, LONG_INT, "long_int", long_int)                                                        \
    PAIR(X, 2INT, "2int", two_int)                                                                 \
    PAIR(X, SHORT_INT, "short_int", short_int)                                                     \
    PAIR(X, LONG_DOUBLE_INT, "long_double_int", long_double_int)                                   \
    PAIR(X, 2FLOAT, "2float", two_float)                                                           \
    PAIR(X, 2DOUBLE, "2double", two_double)

#endif
