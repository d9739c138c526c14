#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <new>

namespace stdpnet {

// A zero-filled, page-aligned array for the data that fills the machine. Unlike std::vector it
// never holds two copies while growing, and it hands memory back when it shrinks.
template <class T>
class Buffer {
 public:
  explicit Buffer(std::size_t size = 0) { resize(size); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { munmap(data_, bytes_); }

  T* data() { return data_; }
  const T* data() const { return data_; }
  std::size_t size() const { return size_; }
  T& operator[](std::size_t index) { return data_[index]; }
  const T& operator[](std::size_t index) const { return data_[index]; }

  void push_back(const T& value) {
    if ((size_ + 1) * sizeof(T) + kSlack > bytes_) remap(pages_for(size_ + size_ / 16 + 1));
    data_[size_++] = value;
  }

  void resize(std::size_t size) {
    remap(pages_for(size));
    size_ = size;
  }

 private:
  // Vector loads may run this far past the last element.
  static constexpr std::size_t kSlack = 64;
  static constexpr std::size_t kPage = 1 << 16;
  static constexpr std::size_t kHugePage = 1 << 21;

  static std::size_t pages_for(std::size_t size) {
    const std::size_t bytes = size * sizeof(T) + kSlack;
    const std::size_t page = bytes < kHugePage / 4 ? kPage : kHugePage;
    return (bytes + page - 1) / page * page;
  }

  void remap(std::size_t bytes) {
    if (bytes == bytes_) return;
#ifdef __linux__
    void* pages = data_ ? mremap(data_, bytes_, bytes, MREMAP_MAYMOVE) : map(bytes);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    madvise(pages, bytes, MADV_HUGEPAGE);  // Rows are read at random, which thrashes the TLB.
#else
    void* pages = map(bytes);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    if (data_) std::memcpy(pages, data_, std::min(bytes, bytes_));
    if (data_) munmap(data_, bytes_);
#endif
    data_ = static_cast<T*>(pages);
    bytes_ = bytes;
  }

  static void* map(std::size_t bytes) {
    return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace stdpnet
