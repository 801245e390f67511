#pragma once
#include <slurm/slurm.h>

#include <concepts>
#include <memory>

namespace jobsum::slurm {

/// Owns a list of libslurm's. The list's own destructor, if it has one, frees the items.
template <typename Item>
class OwnedList {
 public:
  using Handle = decltype(slurm_list_create(nullptr));  // Its name differs between Slurm releases.

  /// A list that only points to items of the caller's.
  OwnedList() : OwnedList(slurm_list_create(nullptr)) {}
  explicit OwnedList(Handle list) : list_(list, slurm_list_destroy) {}

  [[nodiscard]] Handle get() const { return list_.get(); }
  [[nodiscard]] int size() const { return list_ ? slurm_list_count(list_.get()) : 0; }
  void append(Item* item) { slurm_list_append(list_.get(), item); }

  template <std::invocable<const Item&> Visit>
  void for_each(Visit visit) const {
    for_each_in(list_.get(), visit);
  }

  /// For a list that belongs to one of libslurm's records.
  template <std::invocable<const Item&> Visit>
  static void for_each_in(Handle list, Visit visit) {
    if (list == nullptr) return;
    auto* raw = slurm_list_iterator_create(list);
    const std::unique_ptr<std::remove_pointer_t<decltype(raw)>, void (*)(decltype(raw))> cursor(
        raw, slurm_list_iterator_destroy);
    while (const void* item = slurm_list_next(cursor.get())) visit(*static_cast<const Item*>(item));
  }

 private:
  std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)> list_;
};

}  // namespace jobsum::slurm
