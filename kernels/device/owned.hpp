// Every queue, event, buffer and kernel knows its part and is refused under any other. CUDA enforces such
// rules only between different GPUs; this enforces them where all parts share one GPU, or none.
#pragma once

namespace hyfft {

class Part;

/// Belongs to the part that was current when it was made.
class Owned {
 public:
  Owned();
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  virtual ~Owned() = default;

  [[nodiscard]] const Part& owner() const { return *owner_; }

  /// Throws unless the owner is this thread's current part.
  void require_current(const char* what) const;

 private:
  const Part* owner_;
};

}  // namespace hyfft
