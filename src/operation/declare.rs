//! The macros that declare an operation, and list it.

/// Declares an operation: its type, and then these lines, in this order.
///
/// | Line | Says | If left out |
/// |---|---|---|
/// | `new` | `without_shared_state` or `under_master_key`: a usual constructor | Write one |
/// | `each` | A generic operation's parameter, and its bound | |
/// | `name` | See [`Descriptor`](super::Descriptor) | Required |
/// | `released_as` | The name that schedulers and `smaccel speed` already know it by | `name` |
/// | `kernel` | Its entry point; implement `DeviceOperation` too | The CPU runs it all |
/// | `lanes` | The most items that `CpuOperation::run_lanes` gets; it must divide 64 | Required |
/// | `holds_secrets`, `draws_nonces` | See [`Descriptor`](super::Descriptor) | `true`, `false` |
/// | `spends` | A state that starts each item, and that a run uses up | Items may run twice |
/// | `item` | The tuple's fields, each lent by `Borrow` or `AsRef`, and after `;` a length | Required |
/// | `output` | What a successful item gives | Required |
/// | `payload` | From the operation and an item, the parts whose sizes vary | It has none |
///
/// It compiles only once the operation implements `CpuOperation`, and [`register!`] lists it.
macro_rules! operation {
    (
        $(#[$attribute:meta])*
        pub struct $type:ident $(<$parameter:ident $(: $type_bound:ident)?>)? { $($shared:tt)* }

        $(new: $constructor:ident,)?
        $(each: $each:ident: $bound:ident,)?
        name: $name:expr,
        $(released_as: $label:expr,)?
        $(kernel: $kernel:expr,)?
        lanes: $lanes:expr,
        $(holds_secrets: $holds_secrets:literal,)?
        $(draws_nonces: $draws_nonces:literal,)?
        $(spends: ($state:ident: $state_type:ty),)?
        item: ($($field:ident: $owner:ident as $lender:ident<$lent:ty>),* $(; $len:ident: usize)?),
        output: $output:ty,
        $(payload: |$operation:pat_param, $item:pat_param| $payload:expr,)?
    ) => {
        $(#[$attribute])*
        pub struct $type $(<$parameter $(: $type_bound)?>)? { $($shared)* }

        $(operation!(@new $constructor $type);)?

        impl $(<$each: $bound>)? crate::Operation for $type $(<$each>)? {
            #[allow(unused_parens, reason = "an item of one field is not a tuple")]
            type Item<'a> = ($(&'a $state_type,)? $(&'a $lent),* $(, operation!(@usize $len))?);
            type Output = $output;

            const GROUP_ITEMS: usize = $lanes;

            fn run_on<'a>(
                &self,
                engine: &crate::Engine,
                count: usize,
                item: &crate::operation::ItemAt<'_, 'a, Self>,
            ) -> crate::operation::Results<Self> {
                engine.dispatcher.execute(self, count, item)
            }

            fn usable_gpus(engine: &crate::Engine) -> usize {
                let descriptor = <Self as crate::operation::Described>::DESCRIPTOR;
                descriptor.kernel.map_or(0, |_| engine.dispatcher.usable_gpus(descriptor.holds_secrets))
            }

            fn bytes_of(&self, item: Self::Item<'_>) -> usize {
                crate::operation::Described::payload(self, item).bytes()
            }
        }

        impl $(<$each: $bound>)? crate::operation::Described for $type $(<$each>)? {
            const DESCRIPTOR: crate::operation::Descriptor = crate::operation::Descriptor {
                $(label: $label,)?
                $(kernel: Some($kernel),)?
                lanes: $lanes,
                $(holds_secrets: $holds_secrets,)?
                $(draws_nonces: $draws_nonces,)?
                ..crate::operation::Descriptor::named($name)
            };

            $(
                #[inline]
                fn payload<'a>(&self, $item: Self::Item<'a>) -> crate::operation::Payload<'a> {
                    let $operation = self;
                    $payload
                }
            )?
        }

        impl $(<$each: $bound>)? crate::backend::Runnable for $type $(<$each>)? {
            $(operation!(@on_gpu $kernel);)?
        }

        #[allow(unused_parens, clippy::unused_unit, reason = "an item may have one field, or none")]
        impl<$($each: $bound,)? $($owner: crate::operation::lenders::$lender<$lent> + Sync),*>
            crate::Input<$type $(<$each>)?> for ($($state_type,)? $($owner),* $(, operation!(@usize $len))?)
        {
            fn item(&self) -> ($(&$state_type,)? $(&$lent),* $(, operation!(@usize $len))?) {
                let ($($state,)? $($field),* $(, $len)?) = self;
                ($($state,)? $(operation!(@lend $lender $field)),* $(, *$len)?)
            }
        }

        operation!(
            @spends [$($state_type)?] [$($each: $bound)?] $type [$($owner),*]
            ($($state_type,)? $($owner),* $(, operation!(@usize $len))?)
        );
    };

    (@usize $len:ident) => { usize };
    (@lend Borrow $field:ident) => { std::borrow::Borrow::borrow($field) };
    (@lend AsRef $field:ident) => { AsRef::as_ref($field) };

    (@on_gpu $kernel:expr) => {
        #[cfg(kernels)]
        const ON_GPU: Option<crate::backend::RunOnGpu<Self>> = Some(crate::cuda::CudaBackend::run_items);
    };

    (@spends [] [$($each:ident: $bound:ident)?] $type:ident $owners:tt $tuple:tt) => {
        impl $(<$each: $bound>)? crate::operation::sealed::Repeatable for $type $(<$each>)? {}
    };
    (@spends [$state:ty] [] $type:ident [$($owner:ident),*] $tuple:ty) => {
        impl<$($owner),*> crate::operation::sealed::Sealed for $tuple {}

        impl<$($owner: Send),*> crate::OwnedInput<$type> for $tuple where Self: crate::Input<$type> {}

        crate::queue::work::queued!($type, T: crate::OwnedInput<$type>);
    };

    (@new without_shared_state $type:ident) => {
        impl $type {
            /// The operation.
            pub fn new() -> Self {
                Self {}
            }
        }
    };
    (@new under_master_key $type:ident) => {
        impl $type {
            /// The operation under `master`, whose tables it shares.
            pub fn new(master: &MasterPublicKey) -> Self {
                Self { master: master.clone() }
            }
        }
    };
}

/// Exports each operation, seals it, and puts its descriptor in `REGISTERED`: a generic one's for each type named.
macro_rules! register {
    ($($module:ident::$type:ident $(<$each:ident: $bound:ident> for $types:tt)?,)*) => {
        $(
            pub use $module::$type;

            impl $(<$each: $bound>)? crate::operation::sealed::Sealed for $type $(<$each>)? {}
        )*

        const REGISTERED: &[&[Descriptor]] = &[$(register!(@descriptors $type $($types)?)),*];
    };
    (@descriptors $type:ident) => { &[<$type as crate::operation::Described>::DESCRIPTOR] };
    (@descriptors $type:ident [$($argument:ty),*]) => {
        &[$(<$type<$argument> as crate::operation::Described>::DESCRIPTOR),*]
    };
}

pub(crate) use {operation, register};
