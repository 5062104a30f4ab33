#include "terminal.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "jetspan/errors.h"

namespace jetspan::cli {
namespace {

std::atomic<bool> interrupted = false;

void write_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

void print(std::string_view raw) {
  const std::string text = printable(raw);
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw ResourceError(
        fmt::format("cannot write to standard output: {}", std::generic_category().message(errno)));
}

void tell(std::string_view prefix, std::string_view message) {
  write_error(fmt::format("{}{}\n", prefix, printable(message)));
}

ProgressLine::ProgressLine() : is_terminal_(::isatty(STDERR_FILENO) == 1) {}

ProgressLine::~ProgressLine() {
  if (is_terminal_) write_error("\r\033[K");
}

void ProgressLine::show(const Progress& progress) const {
  if (!is_terminal_) return;
  std::string line = fmt::format("{:6.1f} s  {}", progress.seconds, progress.stage);
  if (progress.step) line += fmt::format("  step {}", *progress.step);
  if (progress.loss) line += fmt::format("  loss {:.2e}", *progress.loss);
  if (progress.time_reached) line += fmt::format("  t = {:.4g}", *progress.time_reached);
  if (progress.patches) line += fmt::format("  patches {}", *progress.patches);
  if (progress.error_estimate) line += fmt::format("  error {:.1e}", *progress.error_estimate);
  // A line that wraps could not be overwritten.
  if (winsize size{}; ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1)
    line = line.substr(0, size.ws_col - 1);
  write_error(fmt::format("\r{}\033[K", line));
}

InterruptGuard::InterruptGuard(bool is_distributed) {
  interrupted = false;
  struct sigaction action {};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  ::sigaction(SIGINT, &action, &previous_[SIGINT]);
  if (is_distributed) ::sigaction(SIGTERM, &action, &previous_[SIGTERM]);
}

InterruptGuard::~InterruptGuard() {
  for (const auto& [signal, action] : previous_) ::sigaction(signal, &action, nullptr);
}

bool InterruptGuard::was_interrupted() { return interrupted; }

}  // namespace jetspan::cli
