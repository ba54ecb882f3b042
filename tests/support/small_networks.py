"""Networks small enough for NetworkX and brute force, with odd sides and sides of 1 and 2."""

import networkx as nx

_NAMES = """
    line:1 line:2 line:7 ring:1 ring:2 ring:3 ring:7 ring:8 star:1 star:2 star:3 star:8 complete:2
    complete:7 mesh:4x4 mesh:3x3 mesh:3x4 mesh:5x2 mesh:1x5 mesh:2x3x2 torus:4x4 torus:3x3
    torus:3x4 torus:5x3 torus:2x2 torus:3x2 torus:5x2 torus:6x2 torus:1x5 torus:2x3x2 hypercube:0
    hypercube:1 hypercube:4 illiac:4 illiac:9 illiac:16 illiac:25 binary-tree:2 binary-tree:6
    binary-tree:10 binary-tree:12 tree:15 tree:8 leaf-tree:1 leaf-tree:5 leaf-tree:6 fat-tree:3
    fat-tree:6 fat-tree:9 fat-tree:16 fat-tree:13,radix=8,oversubscription=3 clos:3x3 clos:7
    clos:4x3,spines=1 clos:3x4,spines=2 dragonfly:3x2x1 dragonfly:5x2x2 dragonfly:2x4x1,cables=2
    dragonfly:1x3x2 flattened-butterfly:3x4 flattened-butterfly:3x3 flattened-butterfly:2x5 ccc:3
    ccc:4 shuffle-exchange:2 shuffle-exchange:4 shuffle-exchange:8 shuffle-exchange:16
    shuffle-exchange:32 omega:2 omega:16 butterfly:16 crossbar:5 bus:5
"""
SMALL = _NAMES.split()


def as_graph(network):
    graph = nx.MultiGraph([(one, two) for _, one, two in network.links()])
    graph.add_nodes_from(range(network.nodes + network.switches))
    return graph
