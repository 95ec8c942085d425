package server

func (s *Server) wireReports() {}
