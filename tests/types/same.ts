type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** `exactly<T>()(value)` compiles only if the value's type is `T` itself. Plain assignment would let an untyped value through. */
export declare function exactly<Expected>(): <Actual>(value: Actual, ...proof: Same<Actual, Expected> extends true ? [] : [never]) => void;
