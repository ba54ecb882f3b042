cpdef void fetch(obj) noexcept
cpdef void fetch_at(size_t address, long long length) noexcept
cpdef void fetch_parts(obj) noexcept
cpdef size_t innermost_frames() noexcept
cpdef size_t innermost_globals() noexcept
cpdef void fetch_frames(size_t frames) noexcept
cpdef void fetch_variables(size_t frames) noexcept
cpdef void fetch_items(list items) noexcept
