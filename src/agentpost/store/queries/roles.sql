-- What connected agents were last set up with.

-- name: visible
SELECT r.agent, r.instructions, r.may_edit, r.may_run, r.mail_tools_only, r.approvals
FROM agent_roles r JOIN agents a ON a.name = r.agent
WHERE a.left_at IS NULL AND (CAST(:reader AS TEXT) IS NULL OR r.agent = :reader)
ORDER BY a.folded;

-- name: remove
DELETE FROM agent_roles WHERE agent = :agent;

-- name: add
INSERT INTO agent_roles (agent, instructions, may_edit, may_run, mail_tools_only, approvals)
VALUES (:agent, :instructions, :may_edit, :may_run, :mail_tools_only, :approvals);
