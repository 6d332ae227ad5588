#[cfg(has_launcher)]
extern "C" {
    fn block_size() -> i32;
}

fn main() {
    #[cfg(has_scale)]
    println!("ptx {}", include_str!(env!("KERNEL_scale")).contains(".entry scale"));
    #[cfg(has_fill)]
    println!("fatbin {:02x?}", &include_bytes!(env!("KERNEL_fill"))[..4]);
    #[cfg(has_launcher)]
    println!("block {}", unsafe { block_size() });
    println!("pools {} legacy {}", cfg!(memory_pools), cfg!(legacy));
}
