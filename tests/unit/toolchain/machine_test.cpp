#include "support/errors.hpp"
#include "support/fixtures.hpp"
#include "toolchain/flags.hpp"
#include "toolchain/gpus.hpp"
#include "toolchain/host.hpp"
#include "toolchain/mixed_releases.hpp"
#include "toolchain/target_choice.hpp"

namespace cupack::toolchain {
namespace {

using base::ErrorKind;
using base::Strings;
using test::refuses;

/// A machine whose only programs are the scripts that a test writes into bin/.
class FakeMachine : public testing::Test {
protected:
  FakeMachine() {
    environment.unset(nvcc_variables());
    environment.unset(target_variables());
    environment.unset({"NVCC_CCBIN", prepend_variable, append_variable, "CUPACK_PROBE_TIMEOUT"});
    environment.unset({"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"});
    environment.set("PATH", folder / "bin");
    environment.set(roots_variable, folder / "opt");
    environment.set("CUPACK_DATA_DIR", folder / "data");
  }

  /// Its nvcc appends a line to the file "calls" whenever it runs.
  ChosenProgram install_toolkit() const {
    folder.script("bin/gcc", "echo 12.2.0");
    folder.script("bin/ptxas", "");
    return {folder.script("bin/nvcc", R"sh(echo >> "${0%/*}/../calls"
case $1 in
  --version) echo 'release 13.0, V13.0.88' ;;
  --help) echo "Allowed values for this option: 'compute_80','sm_80','sm_90a'." ;;
  *) printf '#$ INCLUDES="-I/cuda/include"\n#$ gcc -E a.cu\n#$ ptxas a.ptx\n' ;;
esac)sh")};
  }

  std::string chosen(const std::optional<std::string>& flag,
                     const std::optional<target::Request>& recipe = std::nullopt) {
    return target::list(choose_targets(flag, recipe, &cuda_13, reporter).targets);
  }

  test::TestFolder folder;
  test::TestEnvironment environment;
  test::RecordingReporter reporter;
  Toolchain cuda_13{.facts = {.cuda = "13.0.88"},
                    .targets = target::parse_targets("75 80 86 90 90a 120")};
};

TEST_F(FakeMachine, TheNewestInstalledToolkitComesLastInTheSearch) {
  folder.script("data/toolkits/13.2.0-a/bin/nvcc", "");
  const auto newest = folder.script("data/toolkits/13.10.0-b/bin/nvcc", "");
  folder.script("data/toolkits/.cupack-fetch-14/bin/nvcc", "");
  EXPECT_EQ(find_nvcc(std::nullopt).value().path, newest);
  const auto of_the_system = folder.script("opt/cuda-12.9/bin/nvcc", "");
  EXPECT_EQ(find_nvcc(std::nullopt).value().path, of_the_system);
}

TEST_F(FakeMachine, NvccComesFromTheFlagThenVariablesThenPath) {
  const auto on_path = folder.script("bin/nvcc", "");
  EXPECT_EQ(find_nvcc(std::nullopt).value().path, on_path);
  const auto in_home = folder.script("home/bin/nvcc", "");
  environment.set("CUDA_HOME", folder / "home");
  EXPECT_EQ(find_nvcc(std::nullopt).value().path, in_home);
  EXPECT_EQ(find_nvcc(on_path).value().chosen_by, "--nvcc");
  EXPECT_TRUE(
      refuses([&] { find_nvcc(folder / "missing"); }, ErrorKind::usage, "where there is no nvcc"));
}

TEST_F(FakeMachine, TheNewestInstalledToolkitIsTheLastResort) {
  EXPECT_FALSE(find_nvcc(std::nullopt));
  folder.script("opt/cuda-9.2/bin/nvcc", "");
  const auto newest = folder.script("opt/cuda-12.4/bin/nvcc", "");
  EXPECT_EQ(find_nvcc(std::nullopt).value().path, newest);
}

TEST_F(FakeMachine, CcacheUnderACompilersNameIsSkipped) {
  std::filesystem::create_symlink(folder.script("links/ccache", ""), folder / "links/gcc");
  const auto real = folder.script("bin/gcc", "");
  EXPECT_EQ(find_compiler("gcc", base::join({folder / "links", folder / "bin"}, ":")), real);
}

TEST_F(FakeMachine, AToolchainIsLearntFromNvccItself) {
  const auto toolchain = identify(install_toolkit(), std::nullopt, base::Memo(""));
  EXPECT_EQ(toolchain.facts.cuda, "13.0.88");
  EXPECT_EQ(toolchain.facts.host_compiler, "gcc 12.2.0");
  EXPECT_EQ(target::list(toolchain.targets), "sm_80, sm_90a");
  EXPECT_EQ(toolchain.include_folders(), Strings{"/cuda/include"});
}

TEST_F(FakeMachine, AToolchainIsRememberedUntilAToolChanges) {
  const auto nvcc = install_toolkit();
  const base::Memo memo(folder / "memo");
  const auto first = identify(nvcc, std::nullopt, memo).facts.identity;
  folder.remove("calls");
  EXPECT_EQ(identify(nvcc, std::nullopt, memo).facts.identity, first);
  EXPECT_FALSE(folder.has("calls"));
  folder.script("bin/ptxas", "# patched");
  EXPECT_NE(identify(nvcc, std::nullopt, memo).facts.identity, first);
}

TEST_F(FakeMachine, AnIncompleteOrFalseToolkitIsRefused) {
  const auto nvcc = install_toolkit();
  folder.remove("bin/ptxas");
  EXPECT_TRUE(refuses([&] { identify(nvcc, std::nullopt, base::Memo("")); }, ErrorKind::failed,
                      "runs 'ptxas', which is not there"));
  EXPECT_TRUE(refuses([&] { identify({folder / "bin/gcc"}, std::nullopt, base::Memo("")); },
                      ErrorKind::usage, "is not nvcc"));
}

TEST_F(FakeMachine, ATooNewHostCompilerGetsAnInstalledOneAsItsHint) {
  cuda_13.host_compiler.path = folder.script("bin/g++", "");
  const auto older = folder.script("bin/g++-13", "");
  const auto error = explain_host_mismatch(
      "unsupported GNU version! gcc versions later than 14 are not supported!", cuda_13);
  EXPECT_EQ(error.value().hint(), "pass --ccbin " + older.string());
  EXPECT_FALSE(explain_host_mismatch("error: expected a ';'", cuda_13));
}

TEST_F(FakeMachine, GpusAreFoundThroughWslsOwnFolder) {
  folder.script("wsl/nvidia-smi", "echo '0, RTX, 8.9, 560.94, 8 MiB'");
  const auto survey = survey_gpus(folder / "wsl");
  ASSERT_EQ(survey.gpus.size(), 1);
  EXPECT_EQ(survey.gpus[0].capability, (target::Capability{8, 9}));
}

TEST_F(FakeMachine, AnUnknownFieldDoesNotLoseTheGpu) {
  folder.script(
      "bin/nvidia-smi",
      "echo '0, [N/A], 8.6, 550.54, [N/A]\n1, Odd, with commas, [Not Supported], 550.54, 1 MiB'");
  const auto survey = survey_gpus();
  ASSERT_EQ(survey.gpus.size(), 2);
  EXPECT_FALSE(survey.gpus[0].name || survey.gpus[0].memory_bytes || survey.gpus[1].capability);
  EXPECT_EQ(survey.gpus[1].name, "Odd, with commas");
  EXPECT_EQ(survey.gpus[1].memory_bytes, 1048576);
  EXPECT_EQ(survey.driver_cuda.value().text(), "12.4");
}

TEST_F(FakeMachine, TargetsComeFromTheFirstPlaceThatNamesAny) {
  const auto recipe = target::parse_request("86");
  folder.script("bin/nvidia-smi", "echo '0, H100, 9.0, 580.1, 8 MiB'");
  EXPECT_EQ(chosen(std::nullopt), "sm_90");
  environment.set("CUDAARCHS", "75");
  EXPECT_EQ(chosen(std::nullopt), "sm_75, compute_75");
  EXPECT_EQ(chosen(std::nullopt, recipe), "sm_86");
  environment.set("CUPACK_TARGETS", "80");
  EXPECT_EQ(chosen(std::nullopt, recipe), "sm_80");
  EXPECT_EQ(chosen("120", recipe), "sm_120");
}

TEST_F(FakeMachine, AGpuNewerThanTheToolkitGetsPtx) {
  folder.script("bin/nvidia-smi", "echo '0, Next, 14.0, 580.1, 8 MiB'");
  EXPECT_EQ(chosen("native"), "compute_120");
}

TEST_F(FakeMachine, AllMajorHasTheOldestTargetAndPtxForTheNewest) {
  EXPECT_EQ(chosen("all-major"), "sm_75, sm_80, sm_90, sm_120, compute_120");
}

TEST_F(FakeMachine, ATargetThatTheToolkitLacksIsExplainedOrLeftOut) {
  EXPECT_TRUE(refuses([&] { chosen("70"); }, ErrorKind::usage, "CUDA 13.0 no longer supports it"));
  EXPECT_TRUE(refuses([&] { chosen("101"); }, ErrorKind::usage, "renamed it to sm_110"));
  EXPECT_EQ(chosen("70?,80"), "sm_80");
  EXPECT_EQ(reporter.notes, Strings{"leaving out sm_70, which CUDA 13.0 lacks"});
  cuda_13.facts.cuda = "12.4.131";
  EXPECT_TRUE(refuses([&] { chosen("100f"); }, ErrorKind::usage, "needs CUDA 12.9 or newer"));
}

TEST_F(FakeMachine, NewestIsTheToolkitsHighestNumber) {
  cuda_13.targets.merge(target::parse_targets("121 121a 121f"));
  EXPECT_EQ(chosen("newest"), "sm_121");
  EXPECT_EQ(chosen("80,newest+ptx"), "sm_80, sm_121, compute_121");
  EXPECT_EQ(chosen("80,newest-virtual"), "sm_80, compute_121");
}

TEST_F(FakeMachine, OptionalNativeIsLeftOutWithoutAGpu) {
  folder.script("bin/nvidia-smi", "echo 'No devices were found'");
  EXPECT_EQ(chosen("native?,80"), "sm_80");
  EXPECT_EQ(chosen("native?"), chosen("all-major"));
  EXPECT_EQ(chosen("native?,70?", target::parse_request("86")), "sm_86");
  environment.set("CUDAARCHS", "75-real");
  const auto choice =
      choose_targets("native?", target::parse_request("native?"), &cuda_13, reporter);
  EXPECT_EQ(choice.chosen_by, "CUDAARCHS");
  EXPECT_TRUE(choice.asked_gpus);
  EXPECT_TRUE(refuses([&] { chosen("native,80"); }, ErrorKind::failed, "needs a GPU"));

  folder.script("bin/nvidia-smi", "echo '0, H100, 9.0, 580.1, 8 MiB\n1, P4, 6.1, 580.1, 8 MiB'");
  EXPECT_EQ(chosen("native?,80"), "sm_80, sm_90");
  EXPECT_TRUE(base::contains(reporter.notes, "leaving out sm_61, which CUDA 13.0 lacks"));
}

TEST_F(FakeMachine, ANewDriversVersionIsReadAndNeverGuessed) {
  const auto with_banner = [&](const std::string& banner) {
    folder.script("bin/nvidia-smi",
                  "[ $# = 0 ] && echo '" + banner + "' || echo '0, H100, 9.0, 700.1, 8 MiB'");
    return survey_gpus().driver_cuda;
  };
  EXPECT_EQ(with_banner("| NVIDIA-SMI 700.1   KMD Version: 700.1   CUDA UMD Version: 14.1   |"),
            (target::CudaVersion{14, 1}));
  EXPECT_FALSE(with_banner("| CUDA UMD Version: N/A |"));
}

TEST_F(FakeMachine, HiddenGpusAreNotBuiltFor) {
  folder.script("bin/nvidia-smi", R"([ "$1" = -L ] && echo 'GPU 0: P4 (UUID: GPU-aa11)
GPU 1: H100 (UUID: GPU-bb22)
  MIG 1g.10gb     Device  0: (UUID: MIG-dd44)
GPU 2: A10 (UUID: GPU-cc33)' || echo '0, P4, 6.1, 580.1, 8 MiB
1, H100, 9.0, 580.1, 8 MiB
2, A10, 8.6, 580.1, 8 MiB')");
  EXPECT_TRUE(refuses([&] { chosen("native"); }, ErrorKind::usage, "a GPU that is present"));
  environment.set("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
  const auto seeing = [&](const char* list) {
    environment.set("CUDA_VISIBLE_DEVICES", list);
    return chosen("native");
  };
  EXPECT_EQ(seeing("2,1"), "sm_86, sm_90");
  EXPECT_EQ(seeing("1,-1,0"), "sm_90");
  EXPECT_EQ(seeing("GPU-cc"), "sm_86");
  EXPECT_EQ(seeing("MIG-dd44"), "sm_90");
  EXPECT_EQ(seeing("MIG-GPU-bb22/1/0"), "sm_90");
  for (const auto* none : {"", "-1", "7", "NoDevFiles"}) {
    EXPECT_TRUE(refuses([&] { seeing(none); }, ErrorKind::failed, "hides 3 of 3 GPUs")) << none;
  }
}

TEST_F(FakeMachine, AWrapperIsAskedEachTimeWhatItPassesOn) {
  const auto nvcc = install_toolkit();
  folder.script("bin/gcc", "echo 12.2.0 $ADDED");
  const base::Memo memo(folder / "memo");
  const auto first = identify(nvcc, std::nullopt, memo);
  EXPECT_TRUE(first.host_is_wrapper);
  EXPECT_EQ(identify(nvcc, std::nullopt, memo).wrapper_words, first.wrapper_words);
  environment.set("ADDED", "-I/opt/dep");
  EXPECT_TRUE(base::contains(identify(nvcc, std::nullopt, memo).wrapper_words, "-I/opt/dep"));
}

TEST_F(FakeMachine, PartsOfDifferentReleasesAreNamed) {
  const auto blames = [&](std::string_view output, std::string_view part) {
    const auto error = explain_mixed_releases(output, cuda_13);
    return error && base::contains(error->message(), part) && error->hint().ends_with("==13.0.*'");
  };
  EXPECT_TRUE(
      blames("ptxas k.ptx, line 9; fatal   : Unsupported .version 9.2; current version is '9.0'",
             "cicc (nvidia-nvvm) is newer than ptxas"));
  EXPECT_TRUE(blames("k.stub.c:13:184: error: macro \"__cudaLaunch\" passed 2 arguments",
                     "nvidia-cuda-crt"));
  EXPECT_TRUE(blames("#error \"CUDA compiler and CUDA toolkit headers are incompatible, please",
                     "nvidia-cuda-runtime"));
  EXPECT_FALSE(explain_mixed_releases("error: expected a ';'", cuda_13));
}

TEST_F(FakeMachine, AToolchainWhosePathsAreNotUtf8IsRememberedToo) {
  install_toolkit();
  std::filesystem::rename(folder / "bin", folder / "caf\xE9");
  environment.set("PATH", folder / "caf\xE9");
  const base::Memo memo(folder / "memo");
  const ChosenProgram nvcc{folder / "caf\xE9/nvcc"};
  const auto first = identify(nvcc, std::nullopt, memo);
  folder.remove("calls");
  EXPECT_EQ(identify(nvcc, std::nullopt, memo).tools, first.tools);
  EXPECT_FALSE(folder.has("calls"));
}

} // namespace
} // namespace cupack::toolchain
