package fleettest

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
)

// History reads one workflow, or with the runID "" the latest of its name.
func (s *Server) History(id, runID string) (events []*history.HistoryEvent, err error) {
	for all := s.Client.GetWorkflowHistory(context.Background(), id, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); all.HasNext(); {
		event, err := all.Next()
		if err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	return events, nil
}

// Histories reads the latest run of a name, and then each of its parts.
func (s *Server) Histories(id string) ([][]*history.HistoryEvent, error) {
	run, err := s.History(id, "")
	if err != nil {
		return nil, err
	}
	all := [][]*history.HistoryEvent{run}
	for n := 0; ; n++ {
		part, err := s.History(fmt.Sprintf("%s/%s/%d", id, run[0].GetWorkflowExecutionStartedEventAttributes().GetOriginalExecutionRunId(), n), "")
		if errors.As(err, new(*serviceerror.NotFound)) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		all = append(all, part)
	}
}
