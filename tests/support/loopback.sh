# shellcheck shell=bash
# Sourced: keeps the traffic of libfabric, the MPIs and their launchers on the loopback interface.
export FI_TCP_IFACE=lo FI_NET_IFACE=lo FI_SOCKETS_IFACE=lo FI_UDP_IFACE=lo
export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo
export PMIX_MCA_ptl_base_if_include=lo HYDRA_IFACE=lo UCX_NET_DEVICES=lo
