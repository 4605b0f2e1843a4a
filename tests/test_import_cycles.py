"""import-linter finds cycles between siblings, but none through a package's `__init__.py`."""

from graphlib import TopologicalSorter

import grimp


def test_no_module_imports_itself_by_way_of_others():
    graph = grimp.build_graph("tlaconform", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = [*TopologicalSorter(imports).static_order()]  # a `CycleError` names the modules
    assert order.index("tlaconform.errors") < order.index("tlaconform.cli")
