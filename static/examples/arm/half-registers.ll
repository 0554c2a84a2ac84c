; title: A false dependence
; look: The load writes half of a `d` register, and would wait for the last trip's division; overwriting all of it first ends that.
; pass: break-false-deps
target triple = "armv7a-linux-gnueabihf"

define void @invert(ptr %values, ptr %end, float %numerator) "target-features"="+neon" {
entry:
  br label %loop

loop:
  %at = phi ptr [ %values, %entry ], [ %next, %loop ]
  %x = load float, ptr %at
  %y = fdiv float %numerator, %x
  store float %y, ptr %at
  %next = getelementptr float, ptr %at, i32 1
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done

done:
  ret void
}
