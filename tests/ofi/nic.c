/* NIC choice on made-up machines with several sockets and NICs. */
#include "ofi/nic.h"
#include "base/util.h"

#include <rdma/fabric.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum { SOCKETS = 4, CORES = 8, MOST_NICS = 17 };

struct nic {
    struct fi_info info;
    struct fi_domain_attr domain;
    struct fid_nic nic;
    struct fi_bus_attr bus;
    char name[16];
};

struct machine {
    hwloc_topology_t topology;
    struct nic storage[MOST_NICS];
    struct fi_info *nics[MOST_NICS];
    size_t count;
};

static void open_object(FILE *xml, const char *type, int index, unsigned cores, unsigned nodes)
{
    fprintf(xml,
            "<object type=\"%s\" os_index=\"%d\" cpuset=\"%#x\" complete_cpuset=\"%#x\" "
            "nodeset=\"%#x\" complete_nodeset=\"%#x\">\n",
            type, index, cores, cores, nodes, nodes);
}

static struct nic *add_nic(struct machine *machine)
{
    struct nic *nic = &machine->storage[machine->count];

    snprintf(nic->name, sizeof nic->name, "nic%d", (int)machine->count);
    nic->domain.name = nic->name;
    nic->bus = (struct fi_bus_attr){FI_BUS_PCI, {.pci = {.bus_id = (uint8_t)(machine->count + 1)}}};
    nic->nic.bus_attr = &nic->bus;
    nic->info = (struct fi_info){.domain_attr = &nic->domain, .nic = &nic->nic};
    machine->nics[machine->count++] = &nic->info;
    return nic;
}

static void add_socket(struct machine *machine, FILE *xml, int socket, int nics)
{
    unsigned cores = ((1U << CORES) - 1) << socket * CORES, node = 1U << socket;

    open_object(xml, "Package", socket, cores, node);
    open_object(xml, "NUMANode", socket, cores, node);
    fputs("</object>\n", xml);
    for (int core = socket * CORES; core < (socket + 1) * CORES; core++) {
        open_object(xml, "PU", core, 1U << core, node);
        fputs("</object>\n", xml);
    }
    for (int i = 0; i < nics; i++) {
        const struct nic *nic = add_nic(machine);

        fprintf(xml,
                "<object type=\"PCIDev\" pci_busid=\"0000:%02x:00.0\" "
                "pci_type=\"0207 [15b3:101b] [15b3:0007] 00\">\n"
                "<object type=\"OSDev\" name=\"%s\" osdev_type=\"3\"/>\n</object>\n",
                nic->bus.attr.pci.bus_id, nic->name);
    }
    fputs("</object>\n", xml);
}

/* `nics` has a digit for each socket: how many NICs it has. */
static void build(struct machine *machine, const char *nics)
{
    unsigned cores = 0, nodes = 0;
    char *text = NULL;
    size_t length = 0;
    FILE *xml = open_memstream(&text, &length);

    assert_non_null(xml);
    for (int socket = 0; nics[socket]; socket++) {
        cores = cores << CORES | ((1U << CORES) - 1);
        nodes = nodes << 1 | 1;
    }
    machine->count = 0;
    fputs("<?xml version=\"1.0\"?>\n<!DOCTYPE topology SYSTEM \"hwloc2.dtd\">\n"
          "<topology version=\"2.0\">\n",
          xml);
    open_object(xml, "Machine", 0, cores, nodes);
    for (int socket = 0; nics[socket]; socket++)
        add_socket(machine, xml, socket, nics[socket] - '0');
    fputs("</object>\n</topology>\n", xml);
    fclose(xml);
    assert_int_equal(hwloc_topology_init(&machine->topology), 0);
    hwloc_topology_set_flags(machine->topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_io_types_filter(machine->topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    assert_int_equal(hwloc_topology_set_xmlbuffer(machine->topology, text, (int)length + 1), 0);
    assert_int_equal(hwloc_topology_load(machine->topology), 0);
    free(text);
}

static size_t choose(const struct machine *machine, int first_core, int last_core, int host_rank)
{
    hwloc_cpuset_t binding = hwloc_bitmap_alloc();
    struct wf_nic_choice choice;

    hwloc_bitmap_set_range(binding, (unsigned)first_core, last_core);
    choice = wf_nic_nearest(machine->topology, binding, machine->nics, machine->count, host_rank);
    hwloc_bitmap_free(binding);
    assert_in_range(choice.index, 0, machine->count - 1);
    return choice.index;
}

static void spreads(const char *shape, int sockets, int per_socket, bool in_turns)
{
    struct machine machine;
    int load[MOST_NICS] = {0}, ranks_per_socket = 2 * per_socket;

    build(&machine, shape);
    for (int rank = 0; rank < sockets * ranks_per_socket; rank++) {
        int socket = in_turns ? rank % sockets : rank / ranks_per_socket;
        int core = socket * CORES + (in_turns ? rank / sockets : rank % ranks_per_socket);
        size_t nic = choose(&machine, core, core, rank);

        assert_int_equal(nic / (size_t)per_socket, socket);
        load[nic]++;
    }
    for (size_t nic = 0; nic < machine.count; nic++)
        assert_int_equal(load[nic], 2);
    hwloc_topology_destroy(machine.topology);
}

static void ranks_share_their_own_sockets_nics_evenly(void **state)
{
    (void)state;
    for (int sockets = 1; sockets <= SOCKETS; sockets++) {
        for (int per_socket = 1; per_socket <= 4; per_socket++) {
            char shape[SOCKETS + 1] = "";

            for (int i = 0; i < sockets; i++)
                shape[i] = (char)('0' + per_socket);
            spreads(shape, sockets, per_socket, false);
            spreads(shape, sockets, per_socket, true);
        }
    }
}

static void with_no_nic_nearer_all_take_turns(void **state)
{
    struct machine machine;

    (void)state;
    build(&machine, "201");
    for (int rank = 0; rank < 7; rank++) {
        assert_int_equal(choose(&machine, 0, 3 * CORES - 1, rank), rank % 3); /* unbound */
        assert_int_equal(choose(&machine, CORES, CORES, rank), rank % 3);     /* a bare socket */
        assert_int_equal(choose(&machine, 2 * CORES, 3 * CORES - 1, rank), 2);
        assert_int_equal(wf_nic_nearest(NULL, NULL, machine.nics, 3, rank).index, rank % 3);
    }
    hwloc_topology_destroy(machine.topology);
}

static void a_nic_is_found_by_address_or_name_or_is_far(void **state)
{
    struct machine machine;

    (void)state;
    build(&machine, "11");
    machine.storage[0].name[0] = 'x';
    machine.storage[1].info.nic = NULL;
    add_nic(&machine);
    for (int rank = 0; rank < 3; rank++) {
        assert_int_equal(choose(&machine, 0, 0, rank), 0);
        assert_int_equal(choose(&machine, CORES, CORES, rank), 1);
    }
    hwloc_topology_destroy(machine.topology);
}

static void a_list_is_dealt_out(void **state)
{
    static const char *const expected[] = {"a0", "b", "c_1", "a0"};
    char name[8];

    (void)state;
    for (int rank = 0; rank < (int)WF_COUNT(expected); rank++) {
        assert_true(wf_nic_deal(" a0, b,,c_1 ,", rank, name, sizeof name));
        assert_string_equal(name, expected[rank]);
    }
    assert_false(wf_nic_deal("", 0, name, sizeof name));
    assert_false(wf_nic_deal(" , ", 1, name, sizeof name));
}

static void the_innermost_launcher_gives_the_host_rank(void **state)
{
    (void)state;
    clearenv();
    assert_int_equal(wf_host_rank(5), 5);
    assert_int_equal(wf_host_rank(-1), 0);
    setenv("SLURM_LOCALID", "0", 1);
    assert_int_equal(wf_host_rank(5), 0);
    setenv("MPI_LOCALRANKID", "3", 1);
    assert_int_equal(wf_host_rank(5), 3);
    setenv("OMPI_COMM_WORLD_LOCAL_RANK", "two", 1);
    assert_int_equal(wf_host_rank(5), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_share_their_own_sockets_nics_evenly),
        cmocka_unit_test(with_no_nic_nearer_all_take_turns),
        cmocka_unit_test(a_nic_is_found_by_address_or_name_or_is_far),
        cmocka_unit_test(a_list_is_dealt_out),
        cmocka_unit_test(the_innermost_launcher_gives_the_host_rank),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
