"""Running a job on the service."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ._http import Body, Service, ServiceError, error_of
from ._progress import Progress, Show, watch


def run_job(
    service: Service, options: Mapping[str, object], body: Body | None, progress: Progress
) -> dict[str, Any]:
    """The job, once it has succeeded. If the wait is interrupted, the job is cancelled."""

    def follow(show: Show) -> dict[str, Any]:
        job: dict[str, Any] = service.create_resource("/jobs", options, body)
        path = f"/jobs/{job['id']}"
        try:
            while job["state"] in ("queued", "running"):
                if show:
                    show(job["progress"]["fraction"] if job["progress"] else 0.0)
                job = service.json("GET", path, {"wait": 1})
        except KeyboardInterrupt:
            with suppress(ServiceError, OSError):
                service.call("POST", f"{path}/cancel")
            raise
        if job["state"] != "succeeded":
            raise error_of(job["error"] or {"detail": f"job {job['id']} was {job['state']}"})
        return job

    return watch(progress, "Building", follow)
