; title: A false dependence
; look: The load writes half of a `d` register, and would wait for the last iteration's square root; overwriting all of it first ends that. The pointer steps inside the store.
; pass: break-false-deps, arm-indexing, arm-latencies
target triple = "armv7a-linux-gnueabihf"

define void @take_roots(ptr %values, ptr %end) "target-features"="+neon" {
entry:
  br label %loop

loop:
  %at = phi ptr [ %values, %entry ], [ %next, %loop ]
  %x = load float, ptr %at
  %y = call float @llvm.sqrt.f32(float %x)
  store float %y, ptr %at
  %next = getelementptr float, ptr %at, i32 1
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done

done:
  ret void
}
