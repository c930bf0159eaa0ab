package doctor

import (
	"errors"
	"regexp"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

// trialBlocker returns the check whose fault rules out a profile's trial, or "".
func trialBlocker(p profileFacts, disk Finding) Check {
	switch {
	case p.Backend == nil:
		return Config
	case p.Down != nil:
		return Backend
	case p.Unfit != nil:
		return Limits
	case p.Unconfinable != nil:
		return Network
	case p.Image.Missing != nil:
		return Image
	case p.Image.Unusable != nil:
		return Runner
	case disk.Verdict == Fault: // a pull or a build would take the last of it from running jobs
		return Disk
	}
	return ""
}

// judgeTrial says whether a profile's worker starts, and what jobs find in it.
func judgeTrial(p profileFacts) []Finding {
	if p.Trial == nil {
		return nil
	}
	f := p.trial
	switch {
	case f.declined:
		return []Finding{{Check: Worker, Verdict: Unknown, Detail: "no worker was started, so its tools and Docker daemon are not checked",
			Remedy: "run `pitcrew doctor` without --no-worker"}}
	case f.blockedBy != "":
		return skip(f.blockedBy, Worker, Tools, Daemon)
	case p.cannotConfine() != nil:
		return skip(Network, Worker, Tools, Daemon)
	case f.resolveErr != nil: // judgeProfile reports it
		return skip(Image, Worker, Tools, Daemon)
	}

	var findings []Finding
	switch {
	case f.prepareErr != nil:
		findings = judgeFailedStart(p, f.prepareErr)
	case !f.report.complete:
		findings = judgeFailedStart(p, f.probeErr)
	default:
		findings = append(judgeTools(f.report), pass(Worker, "a worker starts"), judgeDaemon(f.report, p.Trial.DockerInJobs))
	}
	if f.removeErr != nil {
		findings = append(findings, Finding{Check: Worker, Verdict: Warning, Detail: f.removeErr.Error(),
			Remedy: "remove it and any sidecar with `docker rm --force --volumes`"})
	}
	return findings
}

// judgeFailedStart attributes a failed start to the jobs' Docker daemon or to the worker, and skips the checks that depend on it.
func judgeFailedStart(p profileFacts, err error) []Finding {
	if errors.Is(err, backend.ErrImageGone) {
		return append(skip(Worker, Tools, Daemon), Finding{Check: Worker, Verdict: Unknown,
			Detail: "the image was removed before a worker could start from it",
			Remedy: "run `pitcrew reload` if a manager runs with an older config, and then run doctor again"})
	}
	if _, isDaemons := errors.AsType[dockerhost.SidecarError](err); isDaemons {
		const fallback = "fix that problem, on the engine's host or in docker.sidecar, or remove docker_in_jobs"
		return append(skip(Daemon, Worker, Tools), fromFailure(Daemon, err, fallback))
	}

	hasHook := p.Spec().Preinstall.Script != ""
	fallback := "correct the profile's image or its docker settings"
	if hasHook {
		fallback = "correct the profile's preinstall hook, its image or its docker settings"
	}
	finding := fromFailure(Worker, err, fallback)
	if hasHook && p.Trial.PooledDevices {
		finding.Verdict = Unknown
		finding.Detail = "doctor's worker has no pooled device or GPU, which preinstall may need: " + finding.Detail
		finding.Remedy = "run `pitcrew status`, which shows whether the manager's workers start"
	}
	return append(skip(Worker, Tools, Daemon), finding)
}

// lacksInit matches a daemon's refusal of --init. Containers that do not ask for that may still run.
var lacksInit = regexp.MustCompile(`Error response from daemon: exec: \S+ executable file not found`)

func judgeDaemon(r probeReport, dockerInJobs bool) Finding {
	const remedy = "check docker.sidecar's image, daemon_json and resources, and that the host allows containers inside a container"
	switch {
	case !dockerInJobs && r.daemonNamed:
		return Finding{Check: Daemon, Verdict: Unknown, Detail: "jobs are given a Docker daemon that is not PitCrew's",
			Remedy: "run `docker run` in a job to check it"}
	case !dockerInJobs:
		return Finding{Check: Daemon, Verdict: Warning, Detail: "jobs lack a Docker daemon, which is needed for docker build, services: and container:",
			Remedy: "set docker_in_jobs: true in the profile"}
	case !r.found["docker"]:
		return Finding{Check: Daemon, Verdict: Unknown, Detail: "the Docker daemon starts, but there is no docker command to run a container with",
			Remedy: "add the docker command to the image, and run doctor again"}
	case !r.containerExited:
		return Finding{Check: Daemon, Verdict: Fault, Remedy: remedy,
			Detail: "the Docker daemon of jobs did not finish running a container" + r.containerOutput.String()}
	case !r.containerPassed && lacksInit.MatchString(r.containerOutput.String()):
		return Finding{Check: Daemon, Verdict: Unknown,
			Detail: "the Docker daemon answers, but lacks the init program that doctor runs in a container" + r.containerOutput.String(),
			Remedy: "add docker-init to docker.sidecar.image, and run doctor again"}
	case !r.containerPassed:
		return Finding{Check: Daemon, Verdict: Fault, Remedy: remedy,
			Detail: "the Docker daemon of jobs cannot run a container" + r.containerOutput.String()}
	}
	return pass(Daemon, "the Docker daemon of jobs ran a container")
}
