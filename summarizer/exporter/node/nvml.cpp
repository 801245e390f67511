#include "nvml.hpp"

#include <dlfcn.h>

namespace jobsum::exporter::node::nvml {

void* find_symbol(void* library, const char* name, const char* other_name) {
  void* address = dlsym(library, name);
  return address != nullptr || other_name == nullptr ? address : dlsym(library, other_name);
}

}  // namespace jobsum::exporter::node::nvml
