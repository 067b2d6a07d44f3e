/* Datatypes: MPI's constructors, packing, and lowering to iovecs. None of this needs weft_init().
 */
#ifndef WEFT_TYPE_H
#define WEFT_TYPE_H

#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>
#include <weft/error.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weft_type weft_type;

/* Predefined types, by representation. New ones are added at the end. */
enum weft_basic {
    WEFT_BASIC_BYTE,
    WEFT_BASIC_CHAR,
    WEFT_BASIC_WCHAR,
    WEFT_BASIC_BOOL,
    WEFT_BASIC_INT8,
    WEFT_BASIC_INT16,
    WEFT_BASIC_INT32,
    WEFT_BASIC_INT64,
    WEFT_BASIC_INT128,
    WEFT_BASIC_UINT8,
    WEFT_BASIC_UINT16,
    WEFT_BASIC_UINT32,
    WEFT_BASIC_UINT64,
    WEFT_BASIC_FLOAT16,
    WEFT_BASIC_FLOAT,
    WEFT_BASIC_DOUBLE,
    WEFT_BASIC_LONG_DOUBLE,
    WEFT_BASIC_FLOAT128, /* IEEE binary128: Fortran's REAL*16 */
    WEFT_BASIC_FLOAT_COMPLEX,
    WEFT_BASIC_DOUBLE_COMPLEX,
    WEFT_BASIC_LONG_DOUBLE_COMPLEX,
    WEFT_BASIC_FLOAT128_COMPLEX,
    WEFT_BASIC_LOGICAL1, /* Fortran's, by size in bytes: zero is false, and true is stored as 1 */
    WEFT_BASIC_LOGICAL2,
    WEFT_BASIC_LOGICAL4,
    WEFT_BASIC_LOGICAL8,
    WEFT_BASIC_FLOAT_INT, /* value and index, laid out as a C struct; the padding is a hole */
    WEFT_BASIC_DOUBLE_INT,
    WEFT_BASIC_LONG_INT,
    WEFT_BASIC_2INT,
    WEFT_BASIC_SHORT_INT,
    WEFT_BASIC_LONG_DOUBLE_INT,
    WEFT_BASIC_2FLOAT,
    WEFT_BASIC_2DOUBLE,
};

/* Indexed by enum weft_basic. These are committed already, and freeing one does nothing. */
WEFT_API extern weft_type *const *const weft_basic_types;

#define WEFT_TYPE(name) (weft_basic_types[WEFT_BASIC_##name])
#define WEFT_BYTE WEFT_TYPE(BYTE)
#define WEFT_CHAR WEFT_TYPE(CHAR)
#define WEFT_SHORT WEFT_TYPE(INT16)
#define WEFT_INT WEFT_TYPE(INT32)
#define WEFT_UNSIGNED WEFT_TYPE(UINT32)
#define WEFT_LONG (sizeof(long) == 8 ? WEFT_TYPE(INT64) : WEFT_TYPE(INT32))
#define WEFT_INT64 WEFT_TYPE(INT64)
#define WEFT_UINT64 WEFT_TYPE(UINT64)
#define WEFT_FLOAT WEFT_TYPE(FLOAT)
#define WEFT_DOUBLE WEFT_TYPE(DOUBLE)

enum weft_op {
    WEFT_OP_REPLACE,
    WEFT_OP_NO_OP,
    WEFT_OP_SUM,
    WEFT_OP_PROD,
    WEFT_OP_MIN,
    WEFT_OP_MAX,
    WEFT_OP_LAND,
    WEFT_OP_LOR,
    WEFT_OP_LXOR,
    WEFT_OP_BAND,
    WEFT_OP_BOR,
    WEFT_OP_BXOR,
    WEFT_OP_MINLOC,
    WEFT_OP_MAXLOC,
};

enum weft_order { WEFT_ORDER_C, WEFT_ORDER_FORTRAN };
enum weft_distribution { WEFT_DISTRIBUTE_NONE, WEFT_DISTRIBUTE_BLOCK, WEFT_DISTRIBUTE_CYCLIC };
#define WEFT_DISTRIBUTE_DEFAULT_ARG (-1)

/*
 * Constructors, with the meaning of MPI's. Those with an h, and struct, count displacements in
 * bytes; the others in extents of `old`. Arrays are copied, and `old` may be freed at once.
 */
WEFT_API int weft_type_contiguous(int64_t count, weft_type *old, weft_type **type);
WEFT_API int weft_type_vector(int64_t count, int64_t length, int64_t stride, weft_type *old,
                              weft_type **type);
WEFT_API int weft_type_hvector(int64_t count, int64_t length, int64_t stride, weft_type *old,
                               weft_type **type);
WEFT_API int weft_type_indexed(int64_t count, const int64_t *lengths, const int64_t *displacements,
                               weft_type *old, weft_type **type);
WEFT_API int weft_type_hindexed(int64_t count, const int64_t *lengths, const int64_t *displacements,
                                weft_type *old, weft_type **type);
WEFT_API int weft_type_indexed_block(int64_t count, int64_t length, const int64_t *displacements,
                                     weft_type *old, weft_type **type);
WEFT_API int weft_type_hindexed_block(int64_t count, int64_t length, const int64_t *displacements,
                                      weft_type *old, weft_type **type);
WEFT_API int weft_type_struct(int64_t count, const int64_t *lengths, const int64_t *displacements,
                              weft_type *const *types, weft_type **type);
WEFT_API int weft_type_subarray(int dimensions, const int64_t *sizes, const int64_t *subsizes,
                                const int64_t *starts, enum weft_order order, weft_type *old,
                                weft_type **type);
WEFT_API int weft_type_darray(int ranks, int rank, int dimensions, const int64_t *sizes,
                              const enum weft_distribution *distributions, const int64_t *arguments,
                              const int *grid, enum weft_order order, weft_type *old,
                              weft_type **type);
WEFT_API int weft_type_resized(weft_type *old, int64_t lower_bound, int64_t extent,
                               weft_type **type);
WEFT_API int weft_type_dup(weft_type *old, weft_type **type);

/* Builds a committed type from the text form of weft-layout(7). The error points at the place. */
WEFT_API int weft_type_parse(const char *text, weft_type **type);

/* Readies a type for transfers. A committed type never changes, and any thread may use it. */
WEFT_API int weft_type_commit(weft_type *type);

/* Adds a reference, which weft_type_free() drops. Returns `type`. */
WEFT_API weft_type *weft_type_retain(weft_type *type);

/* Operations and other types that use `type` are not affected. Null is ignored. */
WEFT_API void weft_type_free(weft_type *type);

WEFT_API int weft_type_size(const weft_type *type, int64_t *size);
WEFT_API int weft_type_extent(const weft_type *type, int64_t *lower_bound, int64_t *extent);
WEFT_API int weft_type_true_extent(const weft_type *type, int64_t *lower_bound, int64_t *extent);

/*
 * The next three calls see `count` items of `type` at `buffer` as a stream of packed bytes, and
 * start at byte `position` of it, which may lie inside an element. `buffer` may be null when the
 * type holds absolute addresses, or when weft_lower() should give file offsets.
 */
WEFT_API int weft_pack(const void *buffer, int64_t count, const weft_type *type, int64_t position,
                       void *packed, int64_t bytes);
WEFT_API int weft_unpack(void *buffer, int64_t count, const weft_type *type, int64_t position,
                         const void *packed, int64_t bytes);

/*
 * Describes the stream from *position on in at most *entries iovecs and `max_bytes` bytes, with
 * neighbours merged. Sets *entries to the number written, 0 at the end, and advances *position.
 */
WEFT_API int weft_lower(const void *buffer, int64_t count, const weft_type *type, int64_t *position,
                        int64_t max_bytes, struct iovec *list, size_t *entries);

#ifdef __cplusplus
}
#endif
#endif
