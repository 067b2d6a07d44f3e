/*
 * The least that opening a fabric takes: loading libfabric, and asking once for its providers.
 *
 *   cc -O2 load.c -o load -lfabric && time ./load
 */
#include <rdma/fabric.h>

int main(void)
{
    struct fi_info *info = NULL;
    const int error = fi_getinfo(FI_VERSION(1, 15), NULL, NULL, 0, NULL, &info);

    fi_freeinfo(info);
    return error != 0;
}
