; test: compile --target amdgpu
@tile = addrspace(3) global [16 x i32] poison
@where = addrspace(1) global ptr addrspace(3) @tile ; error[unsupported]: the address of `@tile`
