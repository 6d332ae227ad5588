#include "base/interrupt.hpp"
#include "cli/console.hpp"
#include "cli/parser.hpp"
#include "os/process.hpp"

int main(int argc, char** argv) {
  using namespace cupack;
  os::prepare_to_run_programs();
  cli::Console console;
  base::catch_interrupts();
  try {
    return cli::dispatch(cli::program(), argc, argv, console);
  } catch (const base::Error& error) {
    console.error(error);
    return static_cast<int>(error.kind());
  } catch (const std::exception& error) {
    console.error(base::failure(error.what()));
    return static_cast<int>(base::ErrorKind::failed);
  }
}
