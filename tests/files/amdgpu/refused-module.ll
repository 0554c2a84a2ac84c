; test: compile --target amdgpu
target triple = "amdgcn-amd-amdpal" ; error[unsupported]: the triple part `amdpal`

@llvm.global_ctors = appending addrspace(1) global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @setup, ptr null }] ; error[unsupported]: the kernel that would run them

define void @setup() {
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 300}
; error[unsupported]: only the versions 4, 5 and 6
