; test: compile --target hexagon --cpu hexagonv67
; test: compile --target arm
; test: compile --target arm -O0
; EXIT: 121
@trace = global i32 0

define void @__cyg_profile_func_enter(ptr %function, ptr %site) noinline {
  %is_watched = icmp eq ptr %function, @watched
  %amount = zext i1 %is_watched to i32
  call void @add(i32 %amount)
  ret void
}

define void @__cyg_profile_func_exit(ptr %function, ptr %site) noinline {
  call void @add(i32 20)
  ret void
}

define void @add(i32 %amount) noinline {
  %old = load volatile i32, ptr @trace
  %new = add i32 %old, %amount
  store volatile i32 %new, ptr @trace
  ret void
}

define i32 @watched(i32 %x) noinline "instrument-function-entry-inlined"="__cyg_profile_func_enter"
    "instrument-function-exit-inlined"="__cyg_profile_func_exit" {
  ret i32 %x
}

define i32 @main() {
  %x = call i32 @watched(i32 100)
  %trace = load volatile i32, ptr @trace
  %sum = add i32 %x, %trace
  ret i32 %sum
}
