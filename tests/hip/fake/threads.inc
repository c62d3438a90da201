/* Lets the host's C++ compiler build a kernel whose threads do not meet, for a grid of one axis. */
static unsigned current_group, current_thread;
#define __clang_major__ 19
#define __builtin_amdgcn_workgroup_id_x() current_group
#define __builtin_amdgcn_workitem_id_x() current_thread
#define __builtin_amdgcn_workitem_id_y() 0
#define __builtin_amdgcn_workitem_id_z() 0

template <class T> static T take(const char *&arguments) { return *(const T *)((arguments += sizeof(T)) - sizeof(T)); }

/* Braces evaluate arguments in order. */
struct call {
    template <class... Types> call(void (*kernel)(Types...), Types... values) { kernel(values...); }
};

template <class... Types> static void unpack(void (*kernel)(Types...), const char *arguments) {
    call{kernel, take<Types>(arguments)...};
}

#define DEFINE_RUN                                                                \
    extern "C" void run(const char *arguments, unsigned group, unsigned thread) { \
        current_group = group;                                                    \
        current_thread = thread;                                                  \
        unpack(KERNEL, arguments);                                                \
    }
