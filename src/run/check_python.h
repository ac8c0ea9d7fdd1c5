/* Keeps the modules that an agent added from taking the place of those that a check imports. */
#pragma once

/* The absolute paths that the agent added, each ended by a NUL. */
#define ADDED_FILE "added"

/* Python runs this as it starts, if its folder is on PYTHONPATH. It uses only modules that are
 * loaded by then. The standard library tries to import some that Linux lacks, such as msvcrt and
 * org, so those names are never the agent's. */
#define PYTHON_GUARD_FILE "sitecustomize.py"
/* clang-format off */
#define PYTHON_GUARD \
    "import os, sys\n" \
    "from _frozen_importlib_external import PathFinder, spec_from_file_location\n" \
    "with open(os.path.join(os.path.dirname(__file__), '" ADDED_FILE "'), 'rb') as file:\n" \
    "    ADDED = set(os.fsdecode(file.read()).split('\\0'))\n" \
    "RESERVED = {'org', 'usercustomize', 'msvcrt', 'nt', 'winreg', '_winapi'}\n" \
    "RESERVED.update(getattr(sys, 'stdlib_module_names', ()))\n" \
    "def is_added(path):\n" \
    "    path = os.path.abspath(path)\n" \
    "    return path in ADDED or os.path.dirname(path) in ADDED\n" \
    "def is_agents(spec):\n" \
    "    places = [spec.origin] if spec.origin else spec.submodule_search_locations\n" \
    "    return all(map(is_added, places))\n" \
    "class AddedModulesLast:\n" \
    "    @staticmethod\n" \
    "    def find_spec(name, path=None, target=None):\n" \
    "        first = PathFinder.find_spec(name, path)\n" \
    "        if not first or (path and not first.origin) or not is_agents(first):\n" \
    "            return None\n" \
    "        for folder in sys.path if path is None else path:\n" \
    "            spec = PathFinder.find_spec(name, [folder])\n" \
    "            if spec and spec.origin and not is_agents(spec):\n" \
    "                return spec\n" \
    "            source = os.path.join(folder, name.rpartition('.')[2] + '.py')\n" \
    "            if os.path.isfile(source) and not is_added(source):\n" \
    "                return spec_from_file_location(name, source)\n" \
    "        if name in RESERVED:\n" \
    "            raise ModuleNotFoundError('No module named %r' % name, name=name)\n" \
    "sys.meta_path.insert(sys.meta_path.index(PathFinder), AddedModulesLast)\n"
/* clang-format on */
